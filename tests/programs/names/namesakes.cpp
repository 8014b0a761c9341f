/* Functions that share a name, and even a line. Each must have a row of its own. */
#include "spin.h"

#define INLINED __attribute__((always_inline))
#define CALLED __attribute__((noinline))

template <typename Body> CALLED void forall(Body body)
{
    body(1);
}

template <typename Body> INLINED inline void launch(Body)
{
    SPIN(20);
}

#define OVERLOADS(how)                                                                             \
    how void get() &                                                                               \
    {                                                                                              \
        SPIN(20);                                                                                  \
    }                                                                                              \
    how void get() const &                                                                         \
    {                                                                                              \
        SPIN(21);                                                                                  \
    }                                                                                              \
    how void get() &&                                                                              \
    {                                                                                              \
        SPIN(22);                                                                                  \
    }

struct Open {
    OVERLOADS(CALLED)
};

namespace
{
struct Hidden {
    OVERLOADS(INLINED)
};
} // namespace

template <typename Type> INLINED inline void use()
{
    Type object;
    object.get();
    static_cast<const Type &>(object).get();
    Type().get();
}

INLINED inline void shared(int milliseconds)
{
    SPIN(milliseconds);
}

CALLED void often()
{
    shared(90);
}

int main()
{
    SPIN(250); /* until it is sampled */
    forall([](int) INLINED { SPIN(20); });
    forall([](int) INLINED { SPIN(40); });
    launch([] {});
    launch([] {});
    use<Open>();
    use<Hidden>();
    often();
    shared(20);
}
