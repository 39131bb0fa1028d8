#define _GNU_SOURCE
#include "webgpu/spy.h"

#include "support/test.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

typedef struct held_answer {
    WGPUPopErrorScopeCallbackInfo to;
    WGPUPopErrorScopeStatus status;
    WGPUErrorType type;
    char message[512];
} held_answer;

static held_answer held[256];
static size_t held_count;
static bool holding;
static pthread_t answerer;
static int buffers_until_refusal;
static char last_label[512];

static void find_real(const char *name, void *function) {
    void *address = dlsym(RTLD_NEXT, name);
    require(address);
    memcpy(function, &address, sizeof address);
}

static void copy_text(char *to, size_t size, WGPUStringView from) {
    int length = from.length < size ? (int)from.length : (int)size - 1;
    (void)snprintf(to, size, "%.*s", length, from.data && length ? from.data : "");
}

static void keep(WGPUPopErrorScopeStatus status, WGPUErrorType type, WGPUStringView message,
                 void *user, void *unused) {
    (void)unused;
    held_answer *answer = user;
    answer->status = status;
    answer->type = type;
    copy_text(answer->message, sizeof answer->message, message);
}

WGPUFuture wgpuDevicePopErrorScope(WGPUDevice device, WGPUPopErrorScopeCallbackInfo callbackInfo) {
    WGPUProcDevicePopErrorScope real;
    find_real(__func__, &real);
    if (holding) {
        require(held_count < COUNT_OF(held));
        held[held_count].to = callbackInfo;
        callbackInfo.callback = keep;
        callbackInfo.userdata1 = &held[held_count++];
    }
    return real(device, callbackInfo);
}

WGPUBuffer wgpuDeviceCreateBuffer(WGPUDevice device, const WGPUBufferDescriptor *descriptor) {
    WGPUProcDeviceCreateBuffer real;
    find_real(__func__, &real);
    if (buffers_until_refusal && --buffers_until_refusal == 0) {
        return NULL;
    }
    copy_text(last_label, sizeof last_label, descriptor->label);
    return real(device, descriptor);
}

static void *answer_all(void *unused) {
    for (size_t i = 0; i < held_count; i++) {
        const held_answer *answer = &held[i];
        WGPUStringView message = {answer->message, WGPU_STRLEN};
        answer->to.callback(answer->status, answer->type, message, answer->to.userdata1,
                            answer->to.userdata2);
    }
    return unused;
}

void spy_hold_answers(void) {
    held_count = 0;
    holding = true;
}

void spy_start_answering(void) {
    require(held_count > 0);
    holding = false;
    require(pthread_create(&answerer, NULL, answer_all, NULL) == 0);
}

void spy_finish_answering(void) {
    require(pthread_join(answerer, NULL) == 0);
    memset(held, 0, sizeof held); // or a leaked record would still be reachable
}

void spy_refuse_buffer(int nth) {
    buffers_until_refusal = nth;
}

const char *spy_last_label(void) {
    return last_label;
}
