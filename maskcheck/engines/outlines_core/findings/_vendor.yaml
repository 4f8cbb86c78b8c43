name: outlines-core
tracker: https://github.com/dottxt-ai/outlines-core/issues
