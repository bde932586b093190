//! Follows an error in a container's log to the field of the pod's spec that it concerns. This changes no verdict.

use std::path::Path;

use serde_json::Value;

use crate::diagnose::finding::{Log, Symptom, from_fields};
use crate::diagnose::messages::kubelet::ProbeFailure;
use crate::diagnose::messages::programs::{Complaint, listens};
use crate::diagnose::read::ClusterView;
use crate::model::json::{items, plain, text};
use crate::report::EvidenceSource;
use crate::report::words::listed;
use crate::snapshot::redact::hosts::hosts_in;

const TOKEN_FOLDER: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
/// A file with one of these extensions is usually mounted, and not built into the image.
const MOUNTED_FILES: [&str; 12] =
    ["yaml", "yml", "json", "toml", "conf", "cfg", "ini", "properties", "env", "pem", "crt", "key"];

/// A field that accounts for an error.
struct Suspect {
    /// What the spec says, as a clause for the summary. It quotes no words of the log, since a summary may be published.
    fact: String,
    field: (&'static str, Value),
    /// The next step, less the place of the manifest.
    fix: String,
}

fn suspect(
    fact: impl Into<String>,
    field: &'static str,
    value: impl Into<Value>,
    fix: impl Into<String>,
) -> Option<Suspect> {
    Some(Suspect { fact: fact.into(), field: (field, value.into()), fix: fix.into() })
}

/// One container, and the spec of its pod.
struct Spec<'s> {
    pod: &'s Value,
    container: &'s Value,
    namespace: &'s str,
}

/// Only the lines that the finding quotes are searched for errors, newest first. An earlier one did not stop the program.
pub(super) fn name_field_at_fault(
    cluster: &ClusterView<'_>,
    log: &Log,
    symptom: &mut Symptom,
    quoted: &str,
    whole: &[String],
) {
    let container = containers(&log.spec).find(|container| container["name"] == log.container);
    let Some(container) = container.filter(|_| symptom.is_of_program()) else { return };
    let (spec, evidence) = (Spec { pod: &log.spec, container, namespace: &log.namespace }, &symptom.finding.evidence);
    let of_kind = |source| evidence.iter().filter(move |it| it.source == source).map(|it| it.text.as_str());
    let lines = of_kind(EvidenceSource::Termination).chain([quoted]).flat_map(str::lines);
    let is_refused =
        of_kind(EvidenceSource::Message).any(|it| ProbeFailure::classify(it) == Some(ProbeFailure::Refused));
    let found =
        lines.rev().find_map(|line| spec.account_for(line)).or_else(|| spec.listener(whole).filter(|_| is_refused));
    let Some(Suspect { fact, field, fix }) = found else { return };
    symptom.finding.summary.push_str(&format!(" ({fact})"));
    symptom.finding.evidence.push(from_fields("spec", [field]));
    symptom.advise(format!("{fix} {}.", cluster.in_source()));

    symptom.is_in_own_spec = true;
}

fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    items(&pod["initContainers"]).iter().chain(items(&pod["containers"]))
}

fn ports(container: &Value) -> impl Iterator<Item = u64> {
    items(&container["ports"]).iter().filter_map(|port| port["containerPort"].as_u64())
}

impl<'s> Spec<'s> {
    fn account_for(&self, line: &str) -> Option<Suspect> {
        match Complaint::classify(line)? {
            Complaint::NameNotResolved => self.dns(line),
            Complaint::FileMissing(path) => self.missing_file(path),
            Complaint::ReadOnly(path) => self.read_only(path),
            Complaint::FileDenied(path) => self.denied_file(path),
            Complaint::PortDenied(port) => {
                let user = self.user().filter(|_| port < 1024)?;
                let fact = format!("it runs as user {user}, who may not listen on port {port}");
                suspect(fact, "securityContext.runAsUser", user, "Listen on a port above 1023")
            }
            Complaint::PortInUse(port) => self.taken_port(port),
            Complaint::RefusedLocally(port) => self.local_peer(port),
            Complaint::VariableUnset(name) => self.variable(name),
        }
    }

    /// On the node's network, `ClusterFirst` falls back to the node's resolver.
    /// <https://kubernetes.io/docs/concepts/services-networking/dns-pod-service/#pod-s-dns-policy>
    fn dns(&self, line: &str) -> Option<Suspect> {
        let is_of_cluster = hosts_in(line, self.namespace).iter().any(|host| !host.namespace.is_empty());
        let (is_on_host, fix) = (self.pod["hostNetwork"] == true, "To resolve the names of Services, set dnsPolicy to");
        let right = if is_on_host { "ClusterFirstWithHostNet" } else { "ClusterFirst" };
        match text(&self.pod["dnsPolicy"]) {
            "None" => {
                let servers = listed(items(&self.pod["dnsConfig"]["nameservers"]).iter().map(text), 3);
                let fix = format!("Correct dnsConfig, or set dnsPolicy to {right},");
                suspect(format!("dnsPolicy None sends its lookups to {servers}"), "dnsConfig.nameservers", servers, fix)
            }
            "Default" if is_of_cluster => suspect(
                "dnsPolicy Default bypasses the cluster's DNS",
                "dnsPolicy",
                "Default",
                format!("{fix} {right}"),
            ),
            "" | "ClusterFirst" if is_of_cluster && is_on_host => {
                suspect("hostNetwork bypasses the cluster's DNS", "hostNetwork", true, format!("{fix} {right}"))
            }
            _ => None,
        }
    }

    /// The mounts of the container, each with its volume.
    fn mounts(&self) -> impl Iterator<Item = (&'s Value, &'s Value)> {
        let volumes = items(&self.pod["volumes"]);
        let with_volume = move |mount: &'s Value| Some((mount, volumes.iter().find(|it| it["name"] == mount["name"])?));
        items(&self.container["volumeMounts"]).iter().filter_map(with_volume)
    }

    fn mount_over(&self, path: &str) -> Option<(&'s Value, &'s Value)> {
        let over = self.mounts().filter(|(mount, _)| Path::new(path).starts_with(text(&mount["mountPath"])));
        over.max_by_key(|(mount, _)| text(&mount["mountPath"]).len())
    }

    fn missing_file(&self, path: &str) -> Option<Suspect> {
        if let Some((mount, volume)) = self.mount_over(path) {
            let fact = format!("{}, mounted at {}, lacks a file", source(volume), text(&mount["mountPath"]));
            let fix = "Put the file into that volume, or correct the mount, which hides what the image has there,";
            return suspect(fact, "volumeMounts", describe(mount, volume), fix);
        }
        if path.starts_with(TOKEN_FOLDER) {
            let fix = "Set automountServiceAccountToken to true";
            return suspect("its service account's token is not mounted", "automountServiceAccountToken", false, fix);
        }
        let is_usually_mounted = path.rsplit_once('.').is_some_and(|(_, extension)| MOUNTED_FILES.contains(&extension));
        let shared = |mount: &Value| {
            let parts = || text(&mount["mountPath"]).split('/').filter(|part| part.len() > 3);
            parts()
                .filter(|part| path.split('/').any(|it| it.len() > 3 && (it.starts_with(part) || part.starts_with(it))))
                .count()
        };
        let files = self.mounts().filter(|(mount, volume)| holds_files(volume) && mount["mountPath"] != TOKEN_FOLDER);
        let (mount, volume) =
            files.filter(|(mount, _)| is_usually_mounted || shared(mount) > 0).max_by_key(|(it, _)| shared(it))?;
        let fact = format!("{} is mounted elsewhere, at {}", source(volume), text(&mount["mountPath"]));
        suspect(
            fact,
            "volumeMounts",
            describe(mount, volume),
            "Correct the mountPath, or the path that the program reads,",
        )
    }

    fn read_only(&self, path: &str) -> Option<Suspect> {
        let fix = format!("Mount an emptyDir where it writes {path}");
        match self.mount_over(path) {
            Some((mount, volume)) if mount["readOnly"] == true || holds_files(volume) => {
                let fact = format!("{} is mounted read-only at {}", source(volume), text(&mount["mountPath"]));
                suspect(fact, "volumeMounts", describe(mount, volume), fix)
            }
            None if self.container["securityContext"]["readOnlyRootFilesystem"] == true => {
                suspect("readOnlyRootFilesystem is set", "securityContext.readOnlyRootFilesystem", true, fix)
            }
            _ => None,
        }
    }

    /// The user that the spec sets, unless that is root.
    fn user(&self) -> Option<u64> {
        let set = [self.container, self.pod].into_iter().find_map(|it| it["securityContext"]["runAsUser"].as_u64());
        set.filter(|user| *user != 0)
    }

    fn denied_file(&self, path: &str) -> Option<Suspect> {
        let is_claim = |volume: &Value| volume["persistentVolumeClaim"].is_object() || volume["ephemeral"].is_object();
        match self.mount_over(path) {
            Some((mount, volume)) if is_claim(volume) && self.pod["securityContext"]["fsGroup"].is_null() => {
                let fact = format!("no fsGroup gives it access to {}", source(volume));
                suspect(fact, "volumeMounts", describe(mount, volume), "Set securityContext.fsGroup")
            }
            _ => {
                let (user, fix) = (self.user()?, format!("Give that user access to {path}, or correct runAsUser"));
                suspect(format!("it runs as user {user}"), "securityContext.runAsUser", user, fix)
            }
        }
    }

    /// The containers that run beside this one, and share its ports.
    fn neighbours(&self) -> impl Iterator<Item = &'s Value> {
        let sidecars = items(&self.pod["initContainers"]).iter().filter(|init| init["restartPolicy"] == "Always");
        items(&self.pod["containers"]).iter().chain(sidecars).filter(|other| other["name"] != self.container["name"])
    }

    fn taken_port(&self, port: Option<u64>) -> Option<Suspect> {
        let is_wanted =
            |other: &u64| port.map_or_else(|| ports(self.container).any(|own| own == *other), |it| it == *other);
        match self.neighbours().find_map(|other| Some((text(&other["name"]), ports(other).find(is_wanted)?))) {
            Some((name, port)) => {
                let fix = "The containers of a pod share their ports. Give one of them another";
                suspect(format!("container {name} has port {port}"), "containerPort", format!("{port} in {name}"), fix)
            }
            None if self.pod["hostNetwork"] == true => suspect(
                "it shares the ports of its node",
                "hostNetwork",
                true,
                "Use a free port, or turn off hostNetwork,",
            ),
            None => None,
        }
    }

    fn local_peer(&self, port: u64) -> Option<Suspect> {
        let declared =
            self.neighbours().flat_map(|it| ports(it).map(|port| format!("{port} in {}", text(&it["name"]))));
        let declared = listed(declared, 3);
        let is_declared = containers(self.pod).flat_map(ports).any(|it| it == port);
        if declared.is_empty() || is_declared || self.pod["hostNetwork"] == true {
            return None;
        }
        let fact = format!("it calls port {port} of its own pod, which declares {declared}");
        suspect(fact, "containerPort", declared, "Correct the address that it calls, or the other container's port,")
    }

    /// A ConfigMap or Secret in `envFrom` may hold any name, so its keys would have to be read to tell.
    fn variable(&self, name: &str) -> Option<Suspect> {
        let names: Vec<_> = items(&self.container["env"]).iter().map(|variable| text(&variable["name"])).collect();
        if names.contains(&name) || !items(&self.container["envFrom"]).is_empty() {
            return None;
        }
        let set = if names.is_empty() { "(none)".into() } else { listed(names, 8) };
        suspect("its env lacks a variable", "names in env", set, format!("Set {name}"))
    }

    /// For a probe that is refused: where the log says that the program listens, unless a probe would reach it there.
    fn listener(&self, log: &[String]) -> Option<Suspect> {
        let probes = ["startupProbe", "livenessProbe", "readinessProbe"].map(|name| &self.container[name]);
        let asked =
            probes.iter().flat_map(|probe| ["httpGet", "tcpSocket", "grpc"].map(|action| &probe[action]["port"]));
        let number = |port: &Value| {
            let named = || items(&self.container["ports"]).iter().find(|it| port.is_string() && it["name"] == *port);
            port.as_u64().or_else(|| named()?["containerPort"].as_u64())
        };
        let (asked, open): (Vec<_>, Vec<_>) =
            (asked.filter_map(number).collect(), log.iter().filter_map(|it| listens(it)).collect());
        let port = *asked.iter().find(|port| !open.contains(&(**port, false)))?;
        let (fact, fix) = match open.contains(&(port, true)) {
            true => (format!("it listens on port {port} of the loopback address only"), "Make it listen on 0.0.0.0"),
            false => {
                let (other, _) = open.iter().rfind(|(other, _)| asked.iter().all(|port| port != other))?;
                (
                    format!("it listens on port {other}, and not on {port}"),
                    "Correct the probe's port, or the program's,",
                )
            }
        };
        suspect(fact, "port of the probe", port, fix)
    }
}

/// Whether the volume is made of the keys of ConfigMaps or Secrets. The kubelet mounts those read-only.
fn holds_files(volume: &Value) -> bool {
    ["configMap", "secret", "projected"].iter().any(|kind| volume[kind].is_object())
}

fn source(volume: &Value) -> String {
    let named = [
        ("ConfigMap/", &volume["configMap"]["name"]),
        ("Secret/", &volume["secret"]["secretName"]),
        ("PersistentVolumeClaim/", &volume["persistentVolumeClaim"]["claimName"]),
    ];
    let (kind, name) = named.into_iter().find(|(_, name)| name.is_string()).unwrap_or(("volume ", &volume["name"]));
    format!("{kind}{}", plain(name))
}

fn describe(mount: &Value, volume: &Value) -> String {
    let part = mount["subPath"].as_str().map(|path| format!(", subPath {path}")).unwrap_or_default();
    format!("{} at {}{part}", source(volume), text(&mount["mountPath"]))
}
