package migrate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/settings"
)

var shellWord = regexp.MustCompile(`(?:'[^']*'|\\'|[^ '])+`)

// ReadingFlags finds those of a run of format 1, which kept only its command: they are in that, or in the TOML
// file that it names. It also returns the folder from which their paths lead.
func ReadingFlags(command string, readPlan func(path string) (*settings.Plan, error)) (flags []string, start string) {
	words := shellWord.FindAllString(command, -1)
	for i, word := range words {
		if len(word) > 1 && word[0] == '\'' {
			words[i] = strings.ReplaceAll(word[1:len(word)-1], `'\''`, "'")
		}
	}
	const source = 2 // basin run SOURCE
	if i := slices.Index(words, "--data"); i > source && i+1 < len(words) {
		flags, start = words[i+2:], "."
	} else if len(words) > source {
		if plan, err := readPlan(words[source]); err == nil {
			flags, start = plan.Data.Flags, filepath.Dir(words[source])
		}
	}
	flags, _ = WithoutReader(flags)
	return flags, start
}

// WithoutReader takes --reader out of stored reading flags, and reports whether it chose the first release's rules.
func WithoutReader(flags []string) (rest []string, isFirst bool) {
	for i := 0; i < len(flags); i++ {
		value, isReader := strings.CutPrefix(flags[i], "--reader=")
		if flags[i] == "--reader" && i+1 < len(flags) {
			i++
			value, isReader = flags[i], true
		}
		if isReader {
			isFirst = value == "1"
		} else {
			rest = append(rest, flags[i])
		}
	}
	return rest, isFirst
}

// FirstRules lists sets of flags, fewest first, that do what the first release did unasked where today's reader does
// otherwise. One of them may give a stored run's numbers. today is the file as it is now read, or nil if it cannot be.
func FirstRules(today *dataset.Population) [][]string {
	sets := [][]string{nil}
	for _, choices := range [][][]string{{{"--gaps", "drop"}}, columnRules(today), indexRules(today)} {
		for _, set := range sets {
			for _, choice := range choices {
				sets = append(sets, slices.Concat(set, choice))
			}
		}
	}
	slices.SortStableFunc(sets, func(a, b []string) int { return len(a) - len(b) })
	return append(sets[1:], []string{"--header", "no"}, []string{"--header", "yes"})
}

// columnRules joins all letter cases, and takes for numbers a column of them that also looks like codes.
func columnRules(today *dataset.Population) (rules [][]string) {
	if today == nil {
		return nil
	}
	var text, codes []string
	features := today.Schema.Encoding.Features
	for j, c := range today.Schema.Columns {
		if c.Unused {
			continue
		}
		categories := today.Schema.Encoding.Target.Classes
		if j+1 != today.Schema.Target {
			categories, features = features[0].Categories, features[1:]
		}
		switch {
		case c.Exact || categories == nil:
		case slices.ContainsFunc(categories, func(name string) bool { return !numberLike.MatchString(name) }):
			text = append(text, strconv.Itoa(j+1))
		default:
			codes = append(codes, strconv.Itoa(j+1))
		}
	}
	if text != nil {
		rules = append(rules, []string{"--any-case", strings.Join(text, ",")})
	}
	if codes != nil {
		rules = append(rules, []string{"--numeric", strings.Join(codes, ",")})
	}
	if len(rules) == 2 {
		rules = append(rules, slices.Concat(rules...))
	}
	return rules
}

var numberLike = regexp.MustCompile(`^[-+]?[.,]?\d`)

// indexRules keeps a first column of row numbers that repeat, or of row names, as a feature.
func indexRules(today *dataset.Population) [][]string {
	if today == nil || !today.Schema.Columns[0].Unused {
		return nil
	}
	return [][]string{{"--numeric", "1"}, {"--categorical", "1"}}
}

// NoFlags is what to say when a stored run without a schema has other numbers than its file gives.
const NoFlags = "if the file and its flags are the same, the first release read it by a rule for which there is no " +
	"flag, and the stored run can be merged and reported, but not extended or exported"
