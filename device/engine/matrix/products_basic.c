#define LEVEL(name) name##_basic
#include "device/engine/matrix/level.h"
