#define LEVEL(name) name##_wide
#include "device/engine/matrix/level.h"
