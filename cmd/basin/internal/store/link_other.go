//go:build !linux

package store

import (
	"errors"
	"os"
)

func createLinkable(string) (*os.File, bool) { return nil, false }

func link(*os.File, string) error { return errors.ErrUnsupported }
