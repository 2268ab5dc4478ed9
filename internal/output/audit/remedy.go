package audit

// remedyByFlag returns the end of a check's remedy, for a flag that only some commands or platforms take.
func (s *subject) remedyByFlag(check string) string {
	system := s.promises.Platform().OS
	switch {
	case check == "floor" && system.SDK != nil && !s.promises.Foreign:
		return ", or raise --macos-version"
	case check == "openmp" && s.promises.Consumer != nil && s.promises.OpenMP:
		return ", or build with --no-openmp"
	}
	return ""
}
