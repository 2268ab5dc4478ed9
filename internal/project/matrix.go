package project

import (
	"cmp"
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
	// chosen has the keys that the matrix has set.
	chosen []string
}

// expand returns a table for each combination of the matrix's values. A table without a matrix is its only variant.
func expand(table node) []variant {
	entries := table.children()
	i := slices.IndexFunc(entries, func(entry node) bool { return entry.key() == matrixKey })
	if i < 0 {
		return []variant{{name: table.key(), table: table}}
	}
	own := maps.Clone(table.value.(map[string]any))
	delete(own, matrixKey)
	variants := []variant{{name: table.key(), table: node{table.doc, table.path, own}}}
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
		if isSet && key == axis.key() || slices.Contains(v.chosen, key) {
			axis.failf("the target sets %.64s outside this list too: drop one of the two", key)
		}
		keys[key], v.chosen = added[key], append(slices.Clip(v.chosen), key)
		if path := joinPath(append(slices.Clip(v.table.path), key)); !isSet {
			v.table.doc.positions[path] = axis.position()
		}
	}
	v.name += "-" + nameOf(axis.key(), added[axis.key()])
	v.table.value = keys
	return v
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._]+`)

// nameOf returns linux-amd64 for the value linux/amd64, cuda or no-cuda for that switch, and no-backends for no value.
func nameOf(key string, value any) string {
	switch isOn, isSwitch := value.(bool); {
	case isOn:
		return key
	case isSwitch:
		return "no-" + key
	}
	return cmp.Or(strings.Trim(unsafeInName.ReplaceAllString(fmt.Sprint(value), "-"), "-"), "no-"+key)
}
