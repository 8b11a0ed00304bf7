package migrate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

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

// Reread looks for flags under which today's reader gives a stored run's numbers, which an earlier release got
// unasked. It tries the fewest first. It returns nil if none do.
func Reread(
	fingerprint string, read func(added []string) (*dataset.Population, error),
) (*dataset.Population, []string) {
	const mostReadings = 200
	type attempt struct {
		added []string
		// choices are those still open. They are nil until the file has been read.
		choices [][][]string
	}
	queue := []attempt{{}, {added: []string{"--header", "no"}, choices: [][][]string{}}}
	queue = append(queue, attempt{added: []string{"--header", "yes"}, choices: [][][]string{}})
	for i := 0; i < len(queue) && i < mostReadings; i++ {
		a := queue[i]
		p, err := read(a.added)
		if err == nil && p.Fingerprint == fingerprint {
			return p, a.added
		}
		if a.choices == nil && err == nil {
			a.choices = oldRules(p)
		} else if a.choices == nil {
			for _, remedy := range dataset.Remedies(err) {
				queue = append(queue, attempt{added: slices.Concat(a.added, remedy)})
			}
		}
		for k, choice := range a.choices {
			for _, flags := range choice {
				queue = append(queue, attempt{slices.Concat(a.added, flags), a.choices[k+1:]})
			}
		}
	}
	return nil, nil
}

// OrLatin1 is the releases' way with text: a line that is not UTF-8 is taken for Windows-1252.
func OrLatin1(line []byte) []byte {
	if !utf8.Valid(line) {
		line, _ = charmap.Windows1252.NewDecoder().Bytes(line) // every byte decodes
	}
	return line
}

var (
	numberLike     = regexp.MustCompile(`^[-+]?[.,]?\d`)
	letterCurrency = regexp.MustCompile(`^([A-Z]{3}$|[kK]r|R[sp])`) // most made a column text
)

// oldRules lists what a release may have done otherwise with a file. Each choice is a few sets of flags, of which
// at most one applies.
func oldRules(today *dataset.Population) (choices [][][]string) {
	e := today.Schema.Encoding
	if e.FillsGaps {
		choices = append(choices, [][]string{{"--gaps", "drop"}})
	}
	features := e.Features
	var text []string
	var byColumn [][][]string
	for j, c := range today.Schema.Columns {
		position, categories := strconv.Itoa(j+1), e.Target.Classes
		if j+1 != today.Schema.Target && !c.Unused {
			categories, features = features[0].Categories, features[1:]
		}
		numeric, categorical := []string{"--numeric", position}, []string{"--categorical", position}
		switch {
		case c.Unused: // row numbers, or a few names
			byColumn = append(byColumn, [][]string{numeric, categorical})
		case c.Unit == dataset.DateUnit || letterCurrency.MatchString(c.Unit):
			byColumn = append(byColumn, [][]string{{"--ignore", position}, categorical, numeric})
		case categories == nil:
		case slices.ContainsFunc(categories, func(name string) bool { return !numberLike.MatchString(name) }):
			text = append(text, position)
		default: // codes such as 2E2 or 12A
			byColumn = append(byColumn, [][]string{numeric})
		}
	}
	if list := strings.Join(text, ","); list != "" {
		choices = append(choices, [][]string{{"--any-case", list}, {"--categorical", list}})
	}
	return append(choices, byColumn...)
}

// NoFlags is what to say when a stored run without a schema has other numbers than its file gives.
const NoFlags = "if the file and its flags are the same, an earlier release read it by a rule for which there is no " +
	"flag, or none that basin could find, and the stored run can be merged and reported, but not extended or exported"
