// Visits all of an ONNX file, also the branches and functions that these inputs never reach.
#ifndef NETWORK_ONNX_SURVEY_H
#define NETWORK_ONNX_SURVEY_H

#include "network/onnx/message.h"

// Maps every file of external data, and refuses a type that is not known here.
bool onnx_survey(Network *network, const Onnx__ModelProto *model, Error *error);

#endif
