// Encoder prints the hidden states that a Hugging Face BERT model gives some token ids,
// as a line of JSON for each token.
//
//	go run ./examples/encoder FOLDER 101 7592 2088 102
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"

	"github.com/basin/basin/examples/encoder/bert"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Stdout, os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, args []string) (err error) {
	if len(args) < 2 {
		return errors.New("usage: encoder FOLDER ID [ID ...]")
	}
	ids := make([]int, len(args)-1)
	for i, arg := range args[1:] {
		if ids[i], err = strconv.Atoi(arg); err != nil {
			return fmt.Errorf("%q is not a token id", arg)
		}
	}
	model, err := bert.Load(args[0])
	if err != nil {
		return err
	}
	states, err := model.NewEncoder().Encode(ids)
	for i := 0; i < states.Rows && err == nil; i++ {
		err = json.NewEncoder(out).Encode(states.Row(i))
	}
	return err
}
