#pragma once
#include <cstdlib>
#include <string>
inline double knob(const char* name, double fallback) { const char* text = std::getenv(name); return text ? std::atof(text) : fallback; }
