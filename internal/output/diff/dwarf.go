package diff

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"strings"
)

// probePrefix and a function's name are the name of a variable that points to the function.
const probePrefix = "kiln_probe_"

// describeDWARF lists the types that are declared below a directory, and the functions that have probes.
func describeDWARF(data *dwarf.Data, dir string) (facts, error) {
	found := facts{}
	entries := data.Reader()
	unit, err := entries.Next()
	if err != nil || unit == nil {
		return found, err
	}
	lines, err := data.LineReader(unit)
	if err != nil || lines == nil {
		return found, err
	}
	sources := lines.Files()
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil {
			return found, err
		}
		// In C, a type that is defined in a struct is not local to it.
		if entry.Tag != dwarf.TagStructType && entry.Tag != dwarf.TagUnionType {
			entries.SkipChildren()
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		file, _ := entry.Val(dwarf.AttrDeclFile).(int64)
		isPublic := file > 0 && int(file) < len(sources) && strings.Contains(sources[file].Name, dir)
		function, isProbe := strings.CutPrefix(name, probePrefix)
		switch entry.Tag {
		case dwarf.TagVariable:
			if offset, hasType := entry.Val(dwarf.AttrType).(dwarf.Offset); isProbe && hasType {
				err = found.addFunction(data, function, offset)
			}
		case dwarf.TagEnumerationType, dwarf.TagStructType, dwarf.TagUnionType, dwarf.TagTypedef:
			if isPublic {
				err = found.addType(data, entry.Offset)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
}

func (f facts) addFunction(data *dwarf.Data, name string, offset dwarf.Offset) error {
	probe, err := data.Type(offset)
	if pointer, isPointer := probe.(*dwarf.PtrType); isPointer {
		if function, isFunction := underlying(pointer.Type).(*dwarf.FuncType); isFunction {
			f["function "+name] = spell(function)
		}
	}
	return err
}

func underlying(described dwarf.Type) dwarf.Type {
	if alias, isAlias := described.(*dwarf.TypedefType); isAlias {
		return underlying(alias.Type)
	}
	return described
}

func (f facts) addType(data *dwarf.Data, offset dwarf.Offset) error {
	described, err := data.Type(offset)
	switch t := described.(type) {
	case *dwarf.EnumType:
		for _, value := range t.Val {
			f["enumerator "+value.Name] = fmt.Sprint(value.Val)
		}
	case *dwarf.StructType:
		f.addStruct(t.StructName, t)
	case *dwarf.TypedefType:
		if target, isStruct := t.Type.(*dwarf.StructType); isStruct && target.StructName == "" {
			f.addStruct(t.Name, target)
		} else {
			f["typedef "+t.Name] = spell(t.Type)
		}
	}
	return err
}

// addStruct describes the fields as one value too, because a field that fills padding changes neither the size nor
// another field, and a binding would leave it unset.
func (f facts) addStruct(name string, t *dwarf.StructType) {
	if name == "" || t.Incomplete {
		return
	}
	name = t.Kind + " " + name
	f[name] = fmt.Sprintf("%d bytes in %d fields", t.ByteSize, len(t.Field))
	for i, field := range t.Field {
		fieldName := field.Name
		if fieldName == "" {
			fieldName = fmt.Sprint("(field ", i+1, ")")
		}
		f[name+"."+fieldName] = spellField(field)
	}
}

func spellField(field *dwarf.StructField) string {
	if field.BitSize == 0 {
		return fmt.Sprintf("%s at offset %d", spell(field.Type), field.ByteOffset)
	}
	first := field.DataBitOffset
	if field.ByteSize > 0 { // the older form counts from the highest bit of a word
		first = 8*(field.ByteOffset+field.ByteSize) - field.BitOffset - field.BitSize
	}
	return fmt.Sprintf("%d bits of %s at bit %d", field.BitSize, spell(field.Type), first)
}

// spell writes a type as C does, with names in place of definitions. It leaves out const, which no binding depends on.
func spell(described dwarf.Type) string {
	switch t := described.(type) {
	case nil:
		return "void"
	case *dwarf.QualType:
		return spell(t.Type)
	case *dwarf.PtrType:
		return strings.Replace(spell(t.Type)+" *", "* *", "**", 1)
	case *dwarf.IntType:
		return spellInteger(t.Name, "int", t.ByteSize)
	case *dwarf.UintType:
		return spellInteger(t.Name, "uint", t.ByteSize)
	case *dwarf.ArrayType:
		return fmt.Sprintf("%s[%d]", spell(t.Type), t.Count)
	case *dwarf.EnumType:
		return strings.TrimSpace("enum " + t.EnumName)
	case *dwarf.FuncType:
		var parameters []string
		for _, parameter := range t.ParamType {
			parameters = append(parameters, spell(parameter))
		}
		return spell(t.ReturnType) + " (" + cmp.Or(strings.Join(parameters, ", "), "void") + ")"
	case *dwarf.StructType:
		if t.StructName != "" {
			return t.Kind + " " + t.StructName
		}
		var fields []string
		for _, field := range t.Field {
			fields = append(fields, spellField(field))
		}
		return t.Kind + " {" + strings.Join(fields, "; ") + "}"
	}
	return described.String()
}

// spellInteger goes by size, because compilers spell short and long differently, and long depends on the platform.
func spellInteger(name, kind string, size int64) string {
	if strings.Contains(name, "long") || strings.Contains(name, "short") {
		return fmt.Sprintf("%s%d_t", kind, 8*size)
	}
	return name
}
