/* A doacross nest with more dimensions than registers for arguments. Fails if the order breaks. */
#include <unistd.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is declared here
#define ONCE(k) for (int k = 0; k < 1; k++)

static int done[2][2], early;

int main(void)
{
    // clang-format off
#pragma omp parallel for ordered(10) schedule(static, 1) num_threads(2)
    for (int i = 0; i < 2; i++)
        ONCE(a) ONCE(b) ONCE(c) ONCE(d) ONCE(e) ONCE(f) ONCE(g) ONCE(h)
        for (int j = 0; j < 2; j++) {
#pragma omp ordered depend(sink : i - 1, a, b, c, d, e, f, g, h, j)
            if (i)
                early |= !done[0][j];
            else
                usleep(20000);
            done[i][j] = 1;
#pragma omp ordered depend(source)
        }
    // clang-format on
    return early;
}
