package main

import (
	"fmt"
	"runtime/debug"
)

type infoCommand struct{}

func (infoCommand) Run(con *console) error {
	_, err := fmt.Fprintln(con.stdout, "basin", programVersion())
	return err
}

// version is set by the linker in release builds: -ldflags "-X main.version=v1.2.3".
var version string

func programVersion() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
