#include "textflag.h"

// func takeSubnormalFlag() bool
TEXT ·takeSubnormalFlag(SB), NOSPLIT, $8-1
	STMXCSR mxcsr-8(SP)
	BTRL    $1, mxcsr-8(SP) // DE
	SETCS   ret+0(FP)
	LDMXCSR mxcsr-8(SP)
	RET
