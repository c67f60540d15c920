#include <plugreg/plugreg.hpp>

#include "oldest.c" // NOLINT(bugprone-suspicious-include)
