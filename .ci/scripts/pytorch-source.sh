#!/usr/bin/env bash
# Lays out PyTorch 2.6.0 under PARENT from Debian's source packages, and prints the directory. Debian removes
# PyTorch's submodules, so each comes from Debian's own package of that library. DIFFERENCES.txt in the directory
# lists how the result differs from upstream's release, and CMAKE_ARGS.txt has the options that it must be built with.
# Usage: pytorch-source.sh PARENT
set -euo pipefail

scripts=$(dirname "$0")
# The name changes with this file, so that an edit never meets an old layout.
folder=$1/pytorch-2.6.0-$(sha256sum <"$0" | cut -c1-8)
if [[ -d $folder ]]; then
  echo "$folder"
  exit 0
fi

mkdir -p "$1"
temp=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$temp"' EXIT
source=$temp/source
vendored=$source/third_party

note() { echo "$*" >>"$source/DIFFERENCES.txt"; }

# edit FILE SED_SCRIPT REASON
edit() {
  sed -i.before -E "$2" "$source/$1"
  if cmp -s "$source/$1" "$source/$1.before"; then
    echo "the edit of $1 changed nothing: correct it in $0" >&2
    exit 1
  fi
  rm "$source/$1.before"
  note "edited $1: $3"
}

# turn_off OPTION REASON
turn_off() {
  echo "-D$1=OFF" >>"$source/CMAKE_ARGS.txt"
  note "turned off $1: $2"
}

"$scripts/debian-source.sh" p/pytorch/pytorch_2.6.0+dfsg.orig.tar.xz \
  099a9601bc40d67656e75735c44abedb0fbe92d08817852ab7472eebb7e6ddff "$source"
"$scripts/debian-source.sh" p/pytorch/pytorch_2.6.0+dfsg-7.debian.tar.xz \
  3290d4e5168b6e44191882213f61ad41c134a912fe11a44364c2e74f81f68af0 "$temp/debian"
for name in kineto pocketfft; do
  mv "$temp/debian/$name"-*/ "$vendored/$name"
  note "third_party/$name: the copy in Debian's packaging of PyTorch"
done

while read -r name archive sha256; do
  if [[ -d $vendored/$name ]]; then
    rmdir "$vendored/$name"
  fi
  "$scripts/debian-source.sh" "$archive" "$sha256" "$vendored/$name" </dev/null
  note "third_party/$name: ${archive##*/}"
done <<END
cpp-httplib c/cpp-httplib/cpp-httplib_0.18.7.orig.tar.xz c88f6495da71e778c82c22995b547a92ceb41cc4016f9028df67106a24b9210d
cpuinfo c/cpuinfo/cpuinfo_0.0~git20250327.39ea79a.orig.tar.xz 2a10028948f7f0663c56cc34405484391ee3d7ccdf09fe51d73897937b99d9d4
eigen e/eigen3/eigen3_3.4.0.orig.tar.bz2 b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626
flatbuffers f/flatbuffers/flatbuffers_23.5.26+dfsg.orig.tar.xz 0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b
fmt f/fmtlib/fmtlib_10.1.1+ds1.orig.tar.gz 7000f214d2628f04174822f8048c573f1608194408d7931121595a03f1c18a17
FP16 f/fp16/fp16_0.0~git20200514.4dfe081.orig.tar.xz 7d7782b37b74136e0e12593a2a93ccbe7db831f4374cc408e44623d9b708b54e
FXdiv f/fxdiv/fxdiv_0.0~git20200417.b408327.orig.tar.xz 7953482badaf4cb34026c3487c257b8e4ab2df061c019bd6fabbbc12ad52c44b
gloo g/gloo/gloo_0.0~git20231202.5354032.orig.tar.xz 66d6fadb7b07cfcff08f74ae2acfab504e780d6b7536ee74d2011718cda25030
nlohmann n/nlohmann-json3/nlohmann-json3_3.11.3.orig.tar.gz 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406
onnx o/onnx/onnx_1.17.0.orig.tar.gz 8d5e983c36037003615e5a02d36b18fc286541bf52de1a78f6cf9f32005a820e
opentelemetry-cpp o/opentelemetry-cpp/opentelemetry-cpp_1.19.0.orig.tar.gz e0330194b72f2fe4c0ce3ece06b02dc4aa0ab491eb75bf42c6f5e283912e468c
protobuf p/protobuf/protobuf_3.21.12.orig.tar.gz 930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53
psimd p/psimd/psimd_0.0~git20200517.072586a.orig.tar.xz 32bbce81289866e3419e36cab6541bbddb6d45d3db10a7dcd2598dc9d0c8c6f4
pthreadpool p/pthreadpool/pthreadpool_0.0~git20240616.560c60d.orig.tar.xz 4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708
pybind11 p/pybind11/pybind11_2.13.6.orig.tar.gz e08cb87f4773da97fa7b5f035de8763abc656d87d5773e62f6da0587d1f0ec20
sleef s/sleef/sleef_3.6.1.orig.tar.gz 441dcf98c0f22e5d5e553d007f3b93e89eb58e4c66e340da8af5e7f67d1dc24c
tensorpipe t/tensorpipe/tensorpipe_0.0~git20220513.bb1473a.orig.tar.xz 6ed60255dd58b3debc16751f4e8a6b342298135aa736af0d5ff16bd483710899
tensorpipe/third_party/libuv libu/libuv1/libuv1_1.44.2.orig.tar.gz d79b4b06ef04be85fb890bf39d55942cc64c2e15fd14eaa32dae5dce94485484
XNNPACK x/xnnpack/xnnpack_0.0~git20241108.4ea82e5.orig.tar.xz 90bde2caef0f880f627bab0dc805a86c4b8070cd98e3243db3046ab3f3be1a99
END

# libnop is only headers, so its binary package has all of it.
"$scripts/debian-source.sh" libn/libnop/libnop-dev_0.0~git20200728.45dfe0f-4+b1_amd64.deb \
  f9f99c2edb7bcf95b43a5e61f8b4209add0387afe60f470bae15ff91601f7071 "$temp/libnop"
mkdir -p "$vendored/tensorpipe/third_party/libnop"
mv "$temp/libnop/usr/include" "$vendored/tensorpipe/third_party/libnop"
note "third_party/tensorpipe/third_party/libnop: the headers of libnop-dev 0.0~git20200728.45dfe0f"

edit torch/csrc/jit/serialization/mobile_bytecode_generated.h \
  's/(VERSION_MINOR ==) 3/\1 5/; s/(VERSION_REVISION ==) 3/\1 26/' "it accepts Debian's FlatBuffers 23.5.26"
edit setup.py '/^ +check_submodules\(\)$/d' "it no longer looks for FBGEMM and CUTLASS, which Debian lacks"
edit setup.py 's/sympy==1\.13\.1/sympy==1.13.3/' "the wheel requires Debian's SymPy 1.13.3, and not 1.13.1"
edit cmake/ProtoBufPatch.cmake 's/"PROTOBUF_CONSTEXPR"/"NOTHING_TO_REMOVE"/' \
  "generated code stays constexpr, which Debian's protobuf 3.21 needs and upstream's 3.13 does not"
edit third_party/kineto/libkineto/CMakeLists.txt '/^find_package\(fmt REQUIRED\)$/d' \
  "it takes PyTorch's fmt again, where Debian makes it take the system's"

turn_off USE_FBGEMM "Debian has no source for it"
turn_off USE_MKLDNN "ideep and oneDNN are left out, to shorten the build"
turn_off USE_NNPACK "Debian has no source for it"
turn_off USE_ITT "it only labels operators for Intel's profiler, and its library is left out"

mv -T "$source" "$folder"
echo "$folder"
