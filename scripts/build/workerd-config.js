const quote = JSON.stringify;

/**
 * The configuration of `sluice up`. It holds no path, port or secret: the command line gives the
 * first two and the environment the last, so one file serves every installation.
 */
export function workerdConfig(wrangler) {
  const objects = wrangler.durable_objects.bindings;
  // A unique key names the data on disk: changing one would orphan every existing workspace.
  const namespaces = objects.map(
    ({ class_name }) =>
      `(className = ${quote(class_name)}, uniqueKey = ${quote(`sluice-${class_name}`)}, enableSql = true)`,
  );
  const bindings = [
    ...objects.map(
      ({ name, class_name }) =>
        `(name = ${quote(name)}, durableObjectNamespace = ${quote(class_name)})`,
    ),
    ...["SLUICE_SECRET", "SLUICE_HOSTS", "SLUICE_BUILD"].map(
      (name) => `(name = ${quote(name)}, fromEnvironment = ${quote(name)})`,
    ),
    `(name = "ASSETS", service = "assets")`,
  ];

  return `using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  sockets = [(name = "http", http = (forwardedProtoHeader = "X-Forwarded-Proto"), service = "sluice")],
  services = [
    (name = "sluice", worker = .sluice),
    (name = "assets", worker = .assets),
    (name = "data", disk = (writable = true)),
    (name = "dashboard", disk = ()),
    (name = "internet", network = (
      allow = ["public", "private"],
      deny = ["169.254.0.0/16", "fe80::/10"],
      tlsOptions = (trustBrowserCas = true),
    )),
  ],
);

const sluice :Workerd.Worker = (
  modules = [(name = "index.js", esModule = embed "index.js")],
  compatibilityDate = ${quote(wrangler.compatibility_date)},
  compatibilityFlags = ${quote(wrangler.compatibility_flags)},
  durableObjectStorage = (localDisk = "data"),
  durableObjectNamespaces = [
    ${namespaces.join(",\n    ")}
  ],
  bindings = [
    ${bindings.join(",\n    ")}
  ],
);

const assets :Workerd.Worker = (
  modules = [(name = "assets.js", esModule = embed "assets.js")],
  compatibilityDate = ${quote(wrangler.compatibility_date)},
  bindings = [(name = "FILES", service = "dashboard")],
);
`;
}
