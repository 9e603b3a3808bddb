# Keep the source that you use. Grafana fills in the variables from its environment.
apiVersion: 1
datasources:
  - name: bndrift SQL
    uid: bndrift-sql
    type: grafana-postgresql-datasource
    access: proxy
    url: $BNDRIFT_SQL_HOST
    user: grafana
    jsonData:
      database: bndrift
      sslmode: $BNDRIFT_SQL_SSLMODE
    secureJsonData:
      password: $BNDRIFT_SQL_PASSWORD

  - name: bndrift API
    uid: bndrift-api
    type: yesoreyeram-infinity-datasource
    access: proxy
    url: $BNDRIFT_URL
    jsonData:
      auth_method: bearerToken
      allowedHosts:
        - $BNDRIFT_URL
    secureJsonData:
      bearerToken: $BNDRIFT_TOKEN
