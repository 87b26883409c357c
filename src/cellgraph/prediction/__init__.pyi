from .applying import predict as predict
