# shellcheck shell=bash
# Fetches NVIDIA's libraries from conda-forge into build/deps/cuda, where build/fp16bench looks.
# That takes neither root nor a driver.

CUDA_LIBRARIES=(NVRTC cuBLAS cuDNN cuSOLVER)
GPU_NAMES=
CUDA_MAJOR=

refuse() {
    say "$@"
    exit 2
}

# Takes --gpu and --cuda from the arguments, and leaves the others in OTHER_OPTIONS.
take_cuda_options() {
    OTHER_OPTIONS=()
    while (($#)); do
        case $1 in
        --gpu=* | --cuda=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
        --gpu | --cuda)
            [[ ${2:-} == [!-]* ]] || refuse "$1 needs a value"
            if [[ $1 == --gpu ]]; then GPU_NAMES+=${GPU_NAMES:+,}$2; else CUDA_MAJOR=$2; fi
            shift 2
            ;;
        *) OTHER_OPTIONS+=("$1") && shift ;;
        esac
    done
    [[ $CUDA_MAJOR =~ ^(1[0-3])?$ ]] || refuse "--cuda takes 10, 11, 12 or 13, not '$CUDA_MAJOR'"
    [[ $GPU_NAMES || -z $CUDA_MAJOR ]] || refuse "--cuda needs --gpu"
    choose_for_named
}

# Prints 60 for "p100" or "sm_60".
capability_of() {
    local name=${1,,} gpu capability known=()
    if [[ $name =~ ^sm_([1-9][0-9]{1,2})$ ]]; then
        echo "${BASH_REMATCH[1]}"
        return
    fi
    while IFS=, read -r gpu _device _alias capability _; do
        [[ $capability =~ ^[0-9]+\.[0-9]$ && $gpu != \#* ]] || continue
        [[ $gpu == "$name" ]] && echo "${capability/./}" && return
        known+=("$gpu")
    done < "$ROOT/configs/gpus.csv"
    refuse "unknown GPU '$1'; give its architecture, such as sm_60, or one of: ${known[*]}"
}

# The release to fetch for a card. CUDA 12 runs the most cards on the most drivers.
major_for() {
    local capability=$1 first=10 last=13 major=${2:-12}
    case $capability in
    32 | 53 | 62 | 72 | 87)
        refuse "sm_$capability is a Jetson, whose libraries come from JetPack:" \
            "sudo apt install nvidia-jetpack"
        ;;
    esac
    ((capability >= 80)) && first=11
    ((capability >= 100)) && first=12
    ((capability == 110 || capability > 121)) && first=13
    ((capability < 75)) && last=12
    ((capability < 50)) && last=11
    ((capability < 35)) && last=10
    if [[ ${2:-} ]] && ((major < first || major > last)); then
        refuse "CUDA $major has no code for sm_$capability"
    fi
    echo $((major < first ? first : major > last ? last : major))
}

# Sets NAMED_MAJORS, so that a bad name is refused before anything is fetched.
choose_for_named() {
    local name names capability
    NAMED_MAJORS=()
    IFS=, read -r -a names <<< "$GPU_NAMES"
    for name in ${names[@]+"${names[@]}"}; do
        capability=$(capability_of "$name")
        NAMED_MAJORS+=("$(major_for "$capability" "$CUDA_MAJOR")")
    done
}

# cuDNN 9.11 dropped Maxwell, Pascal and Volta, in its builds for CUDA 12 too.
packages_for() {
    case $1-$2 in
    10-cuDNN) echo cudatoolkit=10.2 cudnn=7.6 ;;
    10-*) echo cudatoolkit=10.2 ;;
    11-cuDNN) echo cudatoolkit=11.8 cudnn=8 ;;
    11-*) echo cudatoolkit=11.8 ;;
    *-NVRTC) echo "cuda-version=$1 cuda-nvrtc" ;;
    12-cuDNN) echo 'cuda-version=12 cudnn<9.11' ;;
    13-cuDNN) echo cuda-version=13 cudnn ;;
    *) echo "cuda-version=$1 lib${2,,}" ;;
    esac
}

# fetch_cuda MAJOR LIBRARY...
fetch_cuda() {
    local major=$1 library packages
    shift
    mapfile -t packages < <(for library; do
        fetched "cuda/$major/lib/lib${library,,}.so.*" > /dev/null || packages_for "$major" "$library"
    done | tr ' ' '\n' | sort -u)
    ((${#packages[@]})) || return 0
    mkdir -p "$DEPS/cuda"
    hint "see build/deps/setup.log"
    from_conda "cuda/$major" "${packages[@]}"
}

has_nvidia_driver() {
    local top=${FP16BENCH_SYSTEM_ROOT:-}
    [[ -e $top/dev/nvidiactl || -e $top/proc/driver/nvidia || -e $top/usr/lib/wsl/lib/libcuda.so.1 ]]
}

# Only the program knows which of the machine's libraries suit the card and its driver, so it is
# asked. It writes a line for each that it lacks: "cuDNN 60 12".
fetch_cuda_for_found() {
    local name="CUDA's libraries" missing=$SCRATCH/cuda-missing library capability newest major
    local -A lacking=()
    if ! has_nvidia_driver || [[ ${FP16BENCH_CUDA_PATH:-} ]] || grep -qsxF "$name" "$GIVEN_UP"; then
        return
    fi
    build BUILD=build >&2 < /dev/null
    : > "$missing"
    FP16BENCH_CUDA_MISSING=$missing "$ROOT/build/fp16bench" devices --backend cuda &> /dev/null || true
    while read -r library capability newest; do
        ((newest < 12)) || newest=
        major=$(major_for "$capability" "$newest")
        lacking[$major]+=" $library"
    done < "$missing"
    for major in "${!lacking[@]}"; do
        # shellcheck disable=SC2086
        if ! fetch_cuda "$major" ${lacking[$major]}; then
            echo "$name" >> "$GIVEN_UP"
            say "going on without $name: $(< "$SCRATCH/hint") (delete build/deps/given-up to try again)"
        fi
    done
}

set_up_cuda() {
    local major
    if [[ $GPU_NAMES ]]; then
        for major in "${NAMED_MAJORS[@]}"; do
            fetch_cuda "$major" "${CUDA_LIBRARIES[@]}" ||
                die "could not get CUDA $major: $(< "$SCRATCH/hint")"
        done
    elif [[ " ${CHOSEN[*]} " == *" run "* ]]; then
        fetch_cuda_for_found
    fi
}
