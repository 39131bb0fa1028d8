/** Why a call failed: the C library's status, without its prefix. */
export type Status =
  | 'BAD_ARGUMENT'
  | 'BAD_LAYOUT'
  | 'BAD_POSITION'
  | 'BAD_INDEX'
  | 'BAD_COUNT'
  | 'BAD_SUBMESH'
  | 'TOO_LARGE'
  | 'OUT_OF_MEMORY'
  | 'BUSY'
  | 'STALE'
  | 'CLOSED'
  | 'HOST_FAILED'
  | 'TRUNCATED'
  | 'DAMAGED'
  | 'NEWER_FORMAT'
  | 'NEEDS_FULL'
  | 'NEEDS_REBUILD'
  | 'DECLINED';

export class DynmeshError extends Error {
  override readonly name = 'DynmeshError';

  constructor(
    readonly status: Status,
    message: string,
    /** The vertex, place in the indices or submesh at fault. */
    readonly element?: number,
    /** Which of the call's several inputs was at fault: a mesh of `editAll`, or a patch. */
    readonly item?: number,
  ) {
    super(message);
  }
}
