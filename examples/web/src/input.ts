// Mouse, touch and keyboard all move the same hand.
import { MOUSE, TOUCH, Vector2 } from 'three';
import type { Hand } from './hand';
import { element, html } from './page';
import type { View } from './view';

const ARROWS: Partial<Record<string, [number, number]>> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function listen({ canvas, controls }: View, hand: () => Hand | undefined): void {
  const follow = (event: PointerEvent): void => {
    const { left, top } = canvas.getBoundingClientRect();
    if (event.isPrimary) hand()?.move(new Vector2(event.clientX - left, event.clientY - top));
  };
  const down = (event: PointerEvent): void => {
    follow(event);
    if (!event.isPrimary) hand()?.lift(false);
    const taken = event.isPrimary && event.button === 0 && hand()?.press(true);
    if (event.pointerType !== 'touch') hand()?.begin();
    controls.mouseButtons.LEFT = taken ? null : MOUSE.ROTATE;
    controls.touches.ONE = taken ? null : TOUCH.ROTATE;
  };
  // This hears of a press before the controls do. They capture the pointer.
  canvas.addEventListener('pointerdown', down, { capture: true });
  canvas.addEventListener('pointermove', follow);
  canvas.addEventListener('pointerup', () => hand()?.lift(true));
  canvas.addEventListener('pointercancel', () => hand()?.lift(false));
  canvas.addEventListener('pointerleave', () => hand()?.drawCursor(false));
  canvas.addEventListener('blur', () => hand()?.lift(false));

  canvas.addEventListener('keydown', (event) => {
    const held = hand();
    const arrow = ARROWS[event.key];
    if (!held || event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow && event.shiftKey) {
      controls.rotateLeft(0.15 * arrow[0]);
      controls.rotateUp(0.15 * arrow[1]);
    } else if (arrow) {
      const to = new Vector2(...arrow).multiplyScalar(10).add(held.position);
      held.move(to.clamp(new Vector2(), new Vector2(canvas.clientWidth, canvas.clientHeight)));
    } else if (event.key === ' ') {
      if (!event.repeat && held.press(false)) held.begin();
    } else if (event.key === 'Escape') held.lift(false);
    else if (event.key === '+' || event.key === '=') controls.dollyIn(0.9);
    else if (event.key === '-') controls.dollyOut(0.9);
    else return;
    event.preventDefault();
    held.drawCursor();
  });
  canvas.addEventListener('keyup', ({ key }) => {
    if (key === ' ') hand()?.lift(true);
  });

  addEventListener('keydown', (event) => {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey) {
      if (key !== 'z' && key !== 'y') return;
      html(key === 'y' || event.shiftKey ? 'redo' : 'undo').click();
      event.preventDefault();
    } else if (/^[1-5]$/.test(key)) html('tools').querySelectorAll('input')[Number(key) - 1].checked = true;
    else if (key === '[' || key === ']') element('size', HTMLInputElement).stepUp(key === '[' ? -1 : 1);
    else return;
    hand()?.drawCursor();
  });
}
