"""Images whose bands have roles, and satellite products as they are downloaded."""
