// Checks dashboard files against Grafana's own schema package: no unknown or missing field, no wrong type.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func check(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// The strict reader reports success as an empty list of errors, and leaves the board incomplete.
	if err := new(dashboard.Dashboard).UnmarshalJSONStrict(content); err != nil && err.Error() != "" {
		return err
	}
	board := dashboard.Dashboard{}
	if err := json.Unmarshal(content, &board); err != nil {
		return err
	}
	problems := []error{board.Validate()}
	for _, item := range board.Panels {
		if item.Panel == nil {
			continue
		}
		if _, known := cog.ConfigForPanelcfgVariant(item.Panel.Type); !known {
			problems = append(problems, fmt.Errorf("unknown panel type %q", item.Panel.Type))
		}
	}
	return errors.Join(problems...)
}

func main() {
	plugins.RegisterDefaultPlugins()
	status := 0
	for _, path := range os.Args[1:] {
		if err := check(path); err != nil {
			fmt.Printf("%s: %v\n", path, err)
			status = 1
		}
	}
	os.Exit(status)
}
