# Sourced by the other scripts.

build_packages=(build-essential cmake ninja-build pkg-config libexpat1-dev libhdf5-dev libcjson-dev
    libqhull-dev libpng-dev libsuitesparse-dev libassimp-dev)
test_packages=(libcriterion-dev python3-pytest python3-h5py)

# Installs those of the named Debian or Ubuntu packages that are missing, and says which.
install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. Needed: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# apt_in FOLDER ARGUMENT... runs apt-get with its lists and downloads in a folder, and with no
# package counted as installed. It needs no privileges, and changes nothing on the machine.
apt_in() {
    local folder
    folder=$(realpath -m "$1")
    shift
    mkdir -p "$folder"/{lists,archives}/partial
    touch "$folder/status"
    apt-get -qq -o "Dir::State=$folder" -o "Dir::State::status=$folder/status" \
        -o "Dir::Cache=$folder" -o Dir::Cache::archives=archives -o Debug::NoLocking=true \
        -o "APT::Sandbox::User=$(id -un)" "$@"
}
