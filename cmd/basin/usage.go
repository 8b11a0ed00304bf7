package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

// withHelpFlags takes "basin help [COMMAND]" and "basin version" for the flags, as go and git do.
func withHelpFlags(args []string) []string {
	if len(args) > 0 && (args[0] == "help" || args[0] == "version") {
		return append(slices.Clone(args[1:]), "--"+args[0])
	}
	return args
}

// strayWord finds the name in kong's refusal of --NAME or of NAME=VALUE. Its errors have no types.
var strayWord = regexp.MustCompile(`^(unknown flag --([\w-]+)|unexpected argument (?:sweep\.)?(\w+)=\S*)`)

// withAdvice says where to look after a command line that cannot be parsed.
func withAdvice(err error) error {
	parse, ok := errors.AsType[*kong.ParseError](err)
	if !ok || parse.Context == nil || parse.Context.Selected() == nil {
		return fmt.Errorf("%w (see basin --help)", err)
	}
	command := parse.Context.Selected().Name
	if stray := strayWord.FindStringSubmatch(err.Error()); command == "run" && stray != nil {
		if key, ok := settings.KeyFor(stray[2] + stray[3]); ok {
			return fmt.Errorf("%s; to change that setting, give --set %s=VALUE", stray[1], key)
		}
	}
	return fmt.Errorf("%w (see basin %s --help)", err, command)
}
