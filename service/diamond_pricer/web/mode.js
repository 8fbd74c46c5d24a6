// `diamond-pricer open` serves its own copy of this file, in which the value is true.
export const CAN_CHANGE_MODELS = false;
