package project

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// matrixKey holds, for some of a target's keys, the values that each get a target of their own.
const matrixKey = "matrix"

// variant is one of the targets that a table stands for.
type variant struct {
	name  string
	table node
}

// expand returns a table for each combination of the matrix's values. A table without a matrix is its only variant.
func expand(table node) []variant {
	entries := table.children()
	i := slices.IndexFunc(entries, func(entry node) bool { return entry.key() == matrixKey })
	if i < 0 {
		return []variant{{table.key(), table}}
	}
	own := maps.Clone(table.value.(map[string]any))
	delete(own, matrixKey)
	variants := []variant{{table.key(), node{table.doc, table.path, own}}}
	for _, axis := range entries[i].children() {
		values, _ := axis.value.([]any)
		if len(values) == 0 || len(variants)*len(values) > maxTargets {
			axis.failf("%.64s must be a list of values, for up to %d targets in all", axis.key(), maxTargets)
			continue
		}
		var longer []variant
		for _, v := range variants {
			for _, value := range values {
				longer = append(longer, v.with(axis, value))
			}
		}
		variants = longer
	}
	return variants
}

// with adds one value of an axis. A table as the value has the axis's key, and other keys that go with it.
func (v variant) with(axis node, value any) variant {
	added, isTable := value.(map[string]any)
	if !isTable {
		added = map[string]any{axis.key(): value}
	}
	if added[axis.key()] == nil {
		axis.failf("each table in this list needs the key %.64s", axis.key())
	}
	keys := maps.Clone(v.table.value.(map[string]any))
	for _, key := range slices.Sorted(maps.Keys(added)) {
		_, isSet := keys[key]
		if isSet && key == axis.key() {
			axis.failf("the target sets %.64s outside this list too: drop one of the two", key)
		}
		keys[key] = added[key]
		if path := joinPath(append(slices.Clip(v.table.path), key)); !isSet {
			v.table.doc.positions[path] = axis.position()
		}
	}
	return variant{v.name + "-" + nameOf(axis.key(), added[axis.key()]), node{v.table.doc, v.table.path, keys}}
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._]+`)

// nameOf returns linux-amd64 for the value linux/amd64, and cuda or no-cuda for that switch.
func nameOf(key string, value any) string {
	switch isOn, isSwitch := value.(bool); {
	case isOn:
		return key
	case isSwitch:
		return "no-" + key
	}
	return strings.Trim(unsafeInName.ReplaceAllString(fmt.Sprint(value), "-"), "-")
}
