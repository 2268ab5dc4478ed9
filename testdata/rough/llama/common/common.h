#pragma once
#include "llama.h"

#include <nlohmann/json_fwd.hpp>
#include <string>

// Describes this process and its machine.
nlohmann::ordered_json common_system_info();
// Runs a shell command, and returns its exit status.
int common_run(std::string command);
// Returns the body of the answer to a GET request.
std::string common_download(const std::string & server, const std::string & path);
