#pragma once
#include <string>
#include <vector>

std::string trim(const std::string & text);
// Returns the samples of a sound file, or none.
std::vector<float> read_audio_data(const std::string & path);
