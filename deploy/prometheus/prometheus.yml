# An example. The alerts and the Grafana dashboard rely on these job names.
rule_files: [alerts.yml]

scrape_configs:
  - job_name: secateur-server
    scheme: https
    authorization:
      # secateur tokens create --role viewer --name prometheus > secateur.token
      credentials_file: secateur.token
    tls_config:
      # pki/ca.pem in the server's data folder, unless the server has a certificate of yours.
      ca_file: secateur-ca.pem
    # For this month's figures by list and by a label, which budgets need:
    # params: {group: ["list,label:team"], tz: [Europe/Berlin]}
    static_configs:
      - targets: ["secateur.example.com:7431"]

  # Agents that Prometheus can reach, such as a shared pool. Laptops are covered by the server.
  - job_name: secateur-agent
    static_configs:
      - targets: ["127.0.0.1:7421"]
