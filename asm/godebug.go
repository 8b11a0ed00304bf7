package asm

import "strings"

// turnedOff reads GODEBUG as Go's runtime does: the last setting of cpu.FEATURE or
// cpu.all to on or off counts.
func turnedOff(godebug, feature string) (off bool) {
	for setting := range strings.SplitSeq(godebug, ",") {
		key, value, _ := strings.Cut(setting, "=")
		if (key == "cpu."+feature || key == "cpu.all") && (value == "on" || value == "off") {
			off = value == "off"
		}
	}
	return off
}
