// Stands between the back end and wgpu-native. That answers error scopes before it returns, whereas
// other implementations may answer later and on another thread, so the spy can hold answers back.
#ifndef TESTS_WEBGPU_SPY_H
#define TESTS_WEBGPU_SPY_H

#include <dynmesh/webgpu.h>

// Keeps wgpu-native's answers from now until spy_start_answering.
void spy_hold_answers(void);

// Delivers them on a new thread, which spy_finish_answering waits for.
void spy_start_answering(void);
void spy_finish_answering(void);

// Makes the nth wgpuDeviceCreateBuffer from now return NULL, counting from 1.
void spy_refuse_buffer(int nth);

// The label of the last buffer that was made.
const char *spy_last_label(void);

#endif
