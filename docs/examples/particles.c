/* The energy of charged particles, with OpenMP. It knows nothing of perfrt, and has a fault
 * that docs/getting-started.md finds.
 *
 *     cc -O2 -g -fopenmp particles.c -lm -o particles
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTICLES = 6000, STEPS = 30 };

struct particle {
    double x, y, z;
};

static struct particle particles[PARTICLES];

static double distance(const struct particle *a, const struct particle *b)
{
    const double x = a->x - b->x, y = a->y - b->y, z = a->z - b->z;
    return sqrt(x * x + y * y + z * z);
}

static double energy(void)
{
    double sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (int i = 0; i < PARTICLES; i++)
        for (int j = i + 1; j < PARTICLES; j++)
            sum += 1 / distance(&particles[i], &particles[j]);
    return sum;
}

static void shake(void)
{
    for (int i = 0; i < PARTICLES; i++) {
        particles[i].x += drand48();
        particles[i].y += drand48();
        particles[i].z += drand48();
    }
}

int main(void)
{
    double total = 0;
    for (int step = 0; step < STEPS; step++) {
        shake();
        total += energy();
    }
    printf("mean energy: %.0f\n", total / STEPS);
    return 0;
}
