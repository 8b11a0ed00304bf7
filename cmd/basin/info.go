package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/klauspost/cpuid/v2"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/kernels"
)

type infoCommand struct {
	JSON bool `help:"Print one JSON object."`
}

// machineInfo is the output of info.
type machineInfo struct {
	Version   string `json:"version"`
	Go        string `json:"go"`
	Platform  string `json:"platform"`
	CPU       string `json:"cpu"`
	Threads   int    `json:"threads"`
	Path      string `json:"path"`
	Reason    string `json:"reason"`
	RunFormat int    `json:"run_format"`
}

func (c infoCommand) Run(con *console) error {
	supported, reason := asm.Supported()
	if asm.Best() != supported {
		reason = fmt.Sprintf("%s caps it; this machine could run %v", asm.CapVariable, supported)
	}
	info := machineInfo{
		Version: programVersion(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		CPU: cmp.Or(cpuid.CPU.BrandName, "unknown"), Threads: threadsFlag{}.count(),
		Path: kernels.ActiveISA().String(), Reason: reason, RunFormat: result.Format,
	}
	if c.JSON {
		text, err := output.JSON(info)
		if err == nil {
			_, err = con.stdout.Write(text)
		}
		return err
	}
	return output.Table{Rows: [][]string{
		{"version", fmt.Sprintf("%s (%s, %s)", info.Version, info.Go, info.Platform)},
		{"cpu", info.CPU},
		{"threads", fmt.Sprint(info.Threads)},
		{"path", fmt.Sprintf("%s: %s", info.Path, info.Reason)},
		{"run format", fmt.Sprint(info.RunFormat)},
	}}.Print(con.stdout)
}

// checkISA refuses a cap that the library would silently ignore.
func checkISA() error {
	name := os.Getenv(asm.CapVariable)
	if _, known := asm.ParsePath(name); !known && name != "" {
		return fmt.Errorf("%s: unknown instruction set %q: use avx512, avx2, neon or generic", asm.CapVariable, name)
	}
	return nil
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
