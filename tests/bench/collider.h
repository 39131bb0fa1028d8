// Following a carve in Bullet, against building Bullet's own tree again.
#ifndef TESTS_BENCH_COLLIDER_H
#define TESTS_BENCH_COLLIDER_H

// Only in builds with Bullet.
void bench_collider(void);

#endif
