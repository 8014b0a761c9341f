// kokkos [before|after|mishaps|unseen] [KOKKOS'S OPTIONS]: a known number of each annotation. With
// one of the first two words, it sets a callback of its own before or after Kokkos starts.
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>
#include <chrono>
#include <cstdio>
#include <dlfcn.h>
#include <fstream>
#include <thread>

static int fences, own_calls;

#ifdef COUNTS_FENCES
#if KOKKOS_VERSION < 30500
void Kokkos::fence()
{
    fences++;
    ((void (*)())dlsym(RTLD_NEXT, "_ZN6Kokkos5fenceEv"))();
}
#else
void Kokkos::fence(const std::string &name)
{
    fences++;
    ((void (*)(const std::string &))dlsym(
        RTLD_NEXT, "_ZN6Kokkos5fenceERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"))(
        name);
}
#endif
#endif

namespace app
{
struct Unlabelled {
    void operator()(int) const
    {
    }
};
} // namespace app

static void set_own_callback()
{
    Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
        [](const char *, uint32_t, uint64_t *) { own_calls++; });
}

static double work()
{
    Kokkos::View<double *> x("x", 100), y("y", 100);
    Kokkos::Profiling::ProfilingSection section("section");
    double sum = 0;
    for (int step = 0; step < 3; step++) {
        section.start();
        Kokkos::Profiling::pushRegion("step");
        Kokkos::parallel_for("fill", 100, [=](int i) { x(i) = i; });
        section.stop();
        Kokkos::parallel_reduce(
            "sum", 100, [=](int i, double &part) { part += x(i); }, sum);
        Kokkos::parallel_scan("scan", 100, [=](int i, double &part, bool) { part += x(i); });
        Kokkos::Profiling::popRegion();
    }
    Kokkos::parallel_for(100, app::Unlabelled());
    Kokkos::deep_copy(y, x);

    uint64_t id = 0;
    const uint32_t cuda = uint32_t(Kokkos::Tools::Experimental::DeviceType::Cuda) << 24;
    Kokkos::Profiling::beginParallelFor("on a device", cuda, &id);
    Kokkos::Profiling::endParallelFor(id);

    const auto start = std::chrono::steady_clock::now();
    Kokkos::Profiling::pushRegion("sleep");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    Kokkos::Profiling::popRegion();
    std::ofstream("slept")
        << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() + 1e-4;
    return sum;
}

static void nap(const char *name)
{
    Kokkos::Profiling::pushRegion(name);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    Kokkos::Profiling::popRegion();
}

// Each leaves out a callback.
static double mishaps()
{
    const Kokkos::RangePolicy<Kokkos::Serial> once(0, 1);
    Kokkos::View<double *> x("x", 1), y("y", 2);
    Kokkos::Profiling::pushRegion("outer");
    for (int i = 0; i < 2; i++) {
        try {
            Kokkos::parallel_for("throws", once, [](int) { throw 1; });
        } catch (int) {
        }
        try {
            Kokkos::deep_copy(x, y);
        } catch (const std::exception &) {
        }
        nap("between");
    }
    Kokkos::Profiling::pushRegion("popped in a pause");
    Kokkos::Tools::Experimental::pause_tools();
    Kokkos::Profiling::popRegion();
    Kokkos::parallel_for("paused", once, [](int) {});
    Kokkos::Profiling::pushRegion("pushed in a pause");
    Kokkos::Tools::Experimental::resume_tools();
    Kokkos::Profiling::popRegion();
    nap("last");
    Kokkos::Profiling::popRegion();
    nap("after");
    return 0;
}

static double unseen_exception()
{
    uint64_t id = 0;
    Kokkos::Profiling::pushRegion("outer");
    Kokkos::Profiling::beginParallelFor("never ends", 0, &id);
    Kokkos::Profiling::popRegion();
    nap("after");
    Kokkos::Profiling::beginParallelFor("catches", 0, &id);
    try {
        throw 1;
    } catch (int) {
    }
    Kokkos::Profiling::endParallelFor(id);
    return 0;
}

extern "C" int run(int argc, char **argv)
{
    const std::string when = argc > 1 ? argv[1] : "";
    if (when == "before")
        set_own_callback();
    Kokkos::initialize(argc, argv);
    if (when == "after")
        set_own_callback();
    const double sum = when == "mishaps"  ? mishaps()
                       : when == "unseen" ? unseen_exception()
                                          : work();
    Kokkos::finalize();
    return printf("sum %g, %d fences, %d own calls\n", sum, fences, own_calls) < 0;
}

int main(int argc, char **argv)
{
    return run(argc, argv);
}
