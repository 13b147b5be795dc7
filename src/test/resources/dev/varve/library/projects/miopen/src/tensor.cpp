#include <half/half.hpp>
