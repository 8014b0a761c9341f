#include "markers/process.h"

struct process process;
