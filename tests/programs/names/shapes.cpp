/* C++ functions that differ only in what a plain name lacks. */
#include "spin.h"

namespace geometry
{
template <typename T> __attribute__((noinline)) void dot()
{
    SPIN(20 + static_cast<int>(sizeof(T)));
}

__attribute__((noinline)) void norm(int scale)
{
    SPIN(20 + scale);
}

__attribute__((noinline)) void norm(double scale)
{
    SPIN(21 + static_cast<int>(scale));
}

namespace
{
struct Mesh {
    __attribute__((always_inline)) static void refine()
    {
        SPIN(20);
    }
};
} // namespace

__attribute__((noinline)) void sweep()
{
#pragma omp parallel num_threads(1)
    Mesh::refine();
}

template <int milliseconds> struct Loop {
    __attribute__((noinline)) static void run()
    {
#pragma omp parallel num_threads(1)
        SPIN(milliseconds);
    }
};
} // namespace geometry

int main(int argc, char **)
{
    SPIN(250); /* until it is sampled */
    geometry::dot<float>();
    geometry::dot<double>();
    geometry::norm(argc);
    geometry::norm(1.0 * argc);
    geometry::sweep();
    geometry::Loop<20>::run();
    geometry::Loop<21>::run();
}
