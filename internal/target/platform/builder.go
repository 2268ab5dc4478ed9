package platform

// CanBuild reports whether kiln runs on a machine of the platform, so that --toolchain system can build for it there.
func (p *Platform) CanBuild() bool {
	return p.Halves == nil && p.OS.ABI != ABIWindows && p.OS.ABI != ABIMusl
}

// IsCross reports whether the locked toolchains build for the platform from another one.
func (p *Platform) IsCross() bool { return p != Default }
