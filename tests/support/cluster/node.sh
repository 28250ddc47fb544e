#!/bin/bash
# node.sh PROGRAMS FOLDER: a one-node Kubernetes that lives until its standard input is closed.
# PROGRAMS is what scripts/setup-cluster has made, and FOLDER holds image.tar.
set -eu
programs=$1 folder=$2 address=10.77.1.1

if [ $$ != 1 ]; then
    exec unshare --net --pid --mount --uts --ipc --fork --kill-child --mount-proc "$0" "$@"
fi

# The guard. kubelet rewrites settings of the whole kernel, such as kernel.panic, and makes cgroups.
# No namespace contains either, so both are made read-only before anything starts.
mount --bind /proc/sys/net /proc/sys/net # these belong to our network namespace
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
if mountpoint -q /sys/fs/cgroup/unified; then
    umount /sys/fs/cgroup/unified # crun refuses both versions of cgroups at once
fi
findmnt -Rrno TARGET /sys | while read -r point; do mount -o remount,bind,ro "$point"; done
for path in /proc/sys/vm/overcommit_memory /proc/sys/kernel/panic $(findmnt -Rrno TARGET /sys); do
    if [ -w "$path" ]; then
        echo "$path can still be written, so nothing was started" >&2
        exit 1
    fi
done

cd "$folder"
mkdir programs
mount --bind "$programs" programs # the checkout may lie in a folder that is hidden next
for path in /run /var/lib /var/log /opt; do mount -t tmpfs scratch "$path"; done
mount --make-rshared /
hostname node
ip link set lo up
ip address add $address/32 dev lo
debian=$folder/programs/debian
export PATH=$folder/programs/conda/bin:$debian/usr/bin:$PATH
export HOME=$folder KUBECONFIG=$folder/admin.kubeconfig

# kubelet goes on only if it reads these values, so it is shown plain files that hold them.
while read -r setting value; do
    echo "$value" >"/run/${setting##*/}"
    mount --bind "/run/${setting##*/}" "/proc/sys/$setting"
done <<END
vm/overcommit_memory 1
vm/panic_on_oom 0
kernel/panic 10
kernel/panic_on_oops 1
kernel/keys/root_maxkeys 1000000
kernel/keys/root_maxbytes 25000000
END

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=lab \
    -addext subjectAltName=IP:$address -keyout key.pem -out certificate.pem 2>/dev/null

# add_user NAME GROUP
add_user() {
    token=$(openssl rand -hex 16)
    echo "$token,$1,$1,$2" >>users.csv
    cat >"$1.kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: $1}}]
users: [{name: $1, user: {token: "$token"}}]
clusters:
  - name: lab
    cluster: {server: "https://$address:6443", certificate-authority: $folder/certificate.pem}
END
}
add_user admin system:masters
add_user owner people

mkdir network
cat >network/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods",
 "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}]}
END
cat >runtime <<END
#!/bin/sh
LD_LIBRARY_PATH=$(echo "$debian"/usr/lib/*-linux-gnu) exec $debian/usr/bin/crun --cgroup-manager=disabled "\$@"
END
chmod +x runtime
cat >containerd.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "test.invalid/seat:1"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
cni = {bin_dir = "$debian/usr/lib/cni", conf_dir = "$folder/network"}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {BinaryName = "$folder/runtime"}
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {nodefs.available: 1Ki}
failCgroupV1: false
failSwapOn: false
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
maxOpenFiles: $(ulimit -Hn)
oomScoreAdj: 0
resolvConf: ""
volumePluginDir: /run/volume-plugins
volumeStatsAggPeriod: 5s
END

start() { "$@" >"$1.log" 2>&1 </dev/null & }
await() {
    until "$@" >/dev/null 2>&1; do
        [ $SECONDS -lt 200 ] || { echo "gave up on: $*" >&2; exit 1; }
        sleep 0.5
    done
}

start etcd --data-dir /var/lib/etcd
start containerd --config containerd.toml
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $address \
    --tls-cert-file certificate.pem --tls-private-key-file key.pem \
    --token-auth-file users.csv --authorization-mode RBAC \
    --service-account-key-file certificate.pem --service-account-signing-key-file key.pem \
    --service-account-issuer https://test.invalid --service-cluster-ip-range 10.96.0.0/24 \
    --kubelet-preferred-address-types InternalIP --disable-admission-plugins TaintNodesByCondition
await ctr version
ctr --namespace k8s.io images import image.tar >/dev/null
await kubectl get --raw /readyz
alone=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
start kube-scheduler "${alone[@]}"
start kube-controller-manager "${alone[@]}" --controllers resourcequota,serviceaccount
start kubelet --config kubelet.yaml --kubeconfig "$KUBECONFIG" --node-ip $address
await kubectl wait --for condition=Ready node/node --timeout 60s

echo ready
read -r _ || true
