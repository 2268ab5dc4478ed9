#pragma once
#include "common.h"

// Answers {"prompt": TEXT} with the number of words and its square. It throws if the request is not such JSON.
std::string server_complete(const std::string & request);
