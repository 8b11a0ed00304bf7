package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/basin/basin/bench/internal/gate"
)

func compare(flags *flag.FlagSet) func(context.Context) error {
	m := measurementFlags(flags, 30)
	base := flags.String("base", "", "the `revision` to compare with")
	revision := flags.String("rev", "", "the `revision` under test (default the working tree)")
	out := flags.String("out", "out", "`folder` for the samples, old.txt and new.txt")
	markdown := flags.Bool("markdown", false, "print Markdown, for a pull request")
	policy := gate.DefaultPolicy
	policy.Flags(flags)
	return func(ctx context.Context) error {
		if *base == "" {
			return errors.New("name the revision to compare with: make bench-compare BASE=main")
		}
		if err := errors.Join(policy.Validate(), os.MkdirAll(*out, 0o755)); err != nil {
			return err
		}
		outputs, err := m.measure(ctx, *base, *revision)
		if err != nil {
			return err
		}
		files := []string{filepath.Join(*out, "old.txt"), filepath.Join(*out, "new.txt")}
		pairing := fmt.Sprintf("%s: %s\n", gate.PairingKey, rand.Text())
		for side, file := range files {
			if err := os.WriteFile(file, append([]byte(pairing), outputs[side]...), 0o644); err != nil {
				return err
			}
		}
		report, err := policy.CompareFiles(files[0], files[1])
		if err != nil {
			return err
		}
		fmt.Print(report.Format(*markdown))
		return exitStatus(report.ExitStatus())
	}
}
