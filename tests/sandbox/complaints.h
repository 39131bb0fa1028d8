// What the code under test says on stderr.
#ifndef TESTS_SANDBOX_COMPLAINTS_H
#define TESTS_SANDBOX_COMPLAINTS_H

#include "support/test.h"

#include <fcntl.h>
#include <unistd.h>

// Through a pipe, which a limit on the size of files does not touch.
typedef struct complaints {
    int pipe[2];
    int former;
    char text[4096];
} complaints;

static inline void complaints_begin(complaints *self) {
    self->former = dup(STDERR_FILENO);
    require(self->former >= 0 && pipe(self->pipe) == 0);
    require(fcntl(self->pipe[0], F_SETFL, O_NONBLOCK) == 0);
    require(dup2(self->pipe[1], STDERR_FILENO) >= 0);
}

static inline void complaints_end(complaints *self) {
    dup2(self->former, STDERR_FILENO);
    ssize_t size = read(self->pipe[0], self->text, sizeof self->text - 1);
    self->text[size > 0 ? size : 0] = '\0';
    close(self->former);
    close(self->pipe[0]);
    close(self->pipe[1]);
}

#define assert_complained(heard, words)                                                            \
    (strstr((heard).text, words) ? (void)0 : FAIL("\"%s\" lacks \"%s\"", (heard).text, words))

#endif
