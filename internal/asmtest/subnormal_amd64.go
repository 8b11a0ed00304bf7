package asmtest

// takeSubnormalFlag reports whether this thread has had a subnormal operand since the last call.
func takeSubnormalFlag() bool
