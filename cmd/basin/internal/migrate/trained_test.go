package migrate

import (
	"strings"
	"testing"
)

func TestAModelOfFormat1WasNotTuned(t *testing.T) {
	for _, c := range []struct{ format, stored, want string }{
		{"1", `{"seed": 9007199254740993, "optimizer": "adam"}`, `"adam","seed":9007199254740993,"tune":false}`},
		{"1", `{}`, `"init_scale":1,"optimizer":"sgd","sampling":"replacement","tune":false,"weight_decay":0}`},
		{"1", `null`, `null`},
		{"2", `{"tune": true}`, `{"tune": true}`},
	} {
		text := `{"train_format": ` + c.format + `, "settings": ` + c.stored + `}`
		if got := string(Trained([]byte(text))); !strings.Contains(got, c.want) {
			t.Errorf("%s becomes %s", text, got)
		}
	}
}
