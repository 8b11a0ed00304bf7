package dataset

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// Population is a data file as the experiments use it.
type Population struct {
	// Rows and Inputs are the shape of X. Inputs counts the constant.
	Rows, Inputs int
	// X is row-major. Its last column is 1, unless it is Unscaled.
	X []float64
	// Y has mean 0 and variance 1, unless it is Unscaled. Two classes are 0 and 1 before that.
	// It is nil if the target is text of more classes.
	Y []float64
	// Class has each row's place in Classes. Both are nil if the target cannot be classes, and NoClasses says why.
	Class     []float64
	Classes   []string
	NoClasses error
	// LikeClasses says why a numeric target of more than two values looks like classes, if it does.
	LikeClasses string
	// Target is the name of the target's column.
	Target string
	// Notes are sentences on all that was read, guessed or left out.
	Notes []string
	// Fingerprint tells these numbers from any others, however their file was saved.
	Fingerprint string
	// Schema is how the file was read.
	Schema PopulationSchema

	flags Flags
}

// PopulationSchema is all that is needed to get a population's numbers from its file again. A run stores its JSON form.
type PopulationSchema struct {
	*Schema
	Encoding *Encoding `json:"encoding"`
}

// LoadPopulation reads a data file, with its target as a number and as a class, where it can be either.
func LoadPopulation(ctx context.Context, path string, flags Flags, scaling Scaling) (*Population, error) {
	d, err := Load(ctx, path, flags)
	if err != nil {
		return nil, err
	}
	e, err := d.Fit(len(d.target.categories.names) > 2, scaling)
	if err != nil {
		return nil, err
	}
	return d.population(e)
}

// Load reads a data file by the schema, and guesses nothing about its columns.
func (s PopulationSchema) Load(ctx context.Context, path string, flags Flags) (*Population, error) {
	if s.Schema == nil || s.Encoding == nil || s.Encoding.Check() != nil {
		return nil, errors.New("the stored schema is incomplete")
	}
	d, err := LoadAs(ctx, path, flags, s.Encoding, s.Schema)
	if err != nil {
		return nil, err
	}
	d.targetValues = d.distinctTargets(d.usable)
	return d.population(s.Encoding)
}

// LoadTest reads a test file by p's schema and encoding.
// Its Classes are p's, or nil if it has a number that is not among them.
func (p *Population) LoadTest(ctx context.Context, files TestFiles) (*Population, error) {
	d, err := LoadAs(ctx, files.Path, files.flags(p.flags), p.Schema.Encoding, p.Schema.Schema)
	if err != nil {
		return nil, err
	}
	test, err := d.population(p.Schema.Encoding)
	if err != nil {
		return nil, err
	}
	test.Class, test.Classes = nil, nil
	if class, err := encodeTargets[float64](d, Target{Classes: p.Classes}); err == nil && p.Classes != nil {
		test.Class, test.Classes = class, p.Classes
	}
	return test, nil
}

func (d *Data) population(e *Encoding) (p *Population, err error) {
	p = &Population{
		Rows: d.Len(), Inputs: e.Inputs(), Target: e.Target.Column, Notes: d.Notes,
		Schema: PopulationSchema{d.Schema(), e}, flags: d.flags,
	}
	if p.X, p.Y, err = Encode[float64](e, d); err != nil {
		return nil, err
	}
	var meanwhile sync.WaitGroup
	meanwhile.Go(func() { p.addClasses(d) })
	p.Fingerprint = fingerprint([]float64{float64(p.Rows), float64(p.Inputs)}, p.X, p.Y)
	meanwhile.Wait()
	if e.Target.Mean == nil {
		p.Y = nil
	} else if classes := e.Target.Classes; classes != nil && e.Scaling != Unscaled {
		p.Notes = append(p.Notes,
			fmt.Sprintf("%s: the target is 0 for %s and 1 for %s, and as a number is then standardised",
				d.path, quote(classes[0]), quote(classes[1])))
	}
	return p, nil
}

// addClasses numbers the classes in the order of Y, so the fingerprint covers them too.
func (p *Population) addClasses(d *Data) {
	target, err := d.classTarget()
	if err != nil {
		p.NoClasses = fileError(d.path, err)
		return
	}
	p.Classes = target.Classes
	p.Class, _ = encodeTargets[float64](d, target) // the classes are those of these rows
	if isLike, because := d.LooksLikeClasses(); isLike && d.target.kind != category && len(p.Classes) > 2 {
		p.LikeClasses = because
	}
}

func fingerprint(parts ...[]float64) string {
	hash := sha256.New()
	var buffer []byte
	for _, part := range parts {
		for chunk := range slices.Chunk(part, 4096) {
			buffer = buffer[:0]
			for _, value := range chunk {
				buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(value))
			}
			hash.Write(buffer)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
