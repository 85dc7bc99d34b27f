/* The codec is pure, and so is in the model. */
#pragma once

#include "model/codec.h"
