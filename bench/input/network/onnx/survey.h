// Visits all of an ONNX file, also the branches and functions that these inputs never reach.
#ifndef INPUT_NETWORK_ONNX_SURVEY_H
#define INPUT_NETWORK_ONNX_SURVEY_H

#include "input/network/onnx/message.h"

// Maps every file of external data, and refuses a type that is not known here.
bool onnx_survey(Network *network, const Onnx__ModelProto *model, Error *error);

#endif
