#include "common.h"

#include <regex>

std::string trim(const std::string & text) { return std::regex_replace(text, std::regex("^ +| +$"), ""); }
